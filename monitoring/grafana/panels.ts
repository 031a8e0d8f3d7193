/** The parts that the dashboards are made of. */

import * as common from "@grafana/grafana-foundation-sdk/common";
import * as dashboard from "@grafana/grafana-foundation-sdk/dashboard";
import { DataqueryBuilder } from "@grafana/grafana-foundation-sdk/prometheus";
import * as stat from "@grafana/grafana-foundation-sdk/stat";
import * as timeseries from "@grafana/grafana-foundation-sdk/timeseries";

/** PromQL, by the legend of its series. */
type Queries = Record<string, string>;
type Panel = timeseries.PanelBuilder | stat.PanelBuilder;
type Unit = "none" | "percentunit" | "s" | "bytes" | "Bps" | "cps" | "reqps";

const SOURCE = { type: "prometheus", uid: "$source" };

function targets(queries: Queries): DataqueryBuilder[] {
  return Object.entries(queries).map(([legend, expression], index) =>
    new DataqueryBuilder()
      .refId(String.fromCharCode(65 + index))
      .expr(expression)
      .legendFormat(legend),
  );
}

export function curve(
  title: string,
  unit: Unit,
  description: string,
  queries: Queries,
): Panel {
  const panel = new timeseries.PanelBuilder()
    .title(title)
    .description(description)
    .datasource(SOURCE)
    .unit(unit)
    .span(8)
    .height(8)
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    )
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(
        common.TooltipDisplayMode.Multi,
      ),
    )
    .targets(targets(queries));
  return unit === "none" ? panel : panel.min(0);
}

export function figure(
  title: string,
  unit: Unit,
  description: string,
  queries: Queries,
): Panel {
  return new stat.PanelBuilder()
    .title(title)
    .description(description)
    .datasource(SOURCE)
    .unit(unit)
    .span(8)
    .height(5)
    .colorMode(common.BigValueColorMode.None)
    .textMode(common.BigValueTextMode.ValueAndName)
    .reduceOptions(new common.ReduceDataOptionsBuilder().calcs(["lastNotNull"]))
    .noValue("None")
    .targets(targets(queries).map((target) => target.instant()));
}

export function jobVariable(): dashboard.QueryVariableBuilder {
  return new dashboard.QueryVariableBuilder("job_id")
    .label("Job")
    .datasource(SOURCE)
    .query("label_values(cohort_job_step, job_id)")
    .refresh(dashboard.VariableRefresh.OnTimeRangeChanged)
    .multi(true)
    .includeAll(true)
    .allValue(".*")
    .current({ text: "All", value: "$__all" });
}

export function board(
  name: string,
  title: string,
  rows: Record<string, Panel[]>,
): dashboard.DashboardBuilder {
  const builder = new dashboard.DashboardBuilder(`Cohort: ${title}`)
    .uid(`cohort-${name}`)
    .tags(["cohort"])
    .refresh("30s")
    .time({ from: "now-1h", to: "now" })
    .tooltip(dashboard.DashboardCursorSync.Crosshair)
    .link(
      new dashboard.DashboardLinkBuilder("Cohort")
        .type(dashboard.DashboardLinkType.Dashboards)
        .tags(["cohort"])
        .keepTime(true),
    )
    .withVariable(
      new dashboard.DatasourceVariableBuilder("source")
        .label("Prometheus")
        .type("prometheus"),
    );
  let id = 0;
  for (const [heading, panels] of Object.entries(rows)) {
    builder.withRow(new dashboard.RowBuilder(heading).id(++id));
    for (const panel of panels) builder.withPanel(panel.id(++id));
  }
  return builder;
}
