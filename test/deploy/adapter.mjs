/**
 * Stands in for prometheus-adapter: answers the external metrics API from a real
 * Prometheus, by the rule in our values for its chart.
 */

import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { parse } from "yaml";

const API = "external.metrics.k8s.io/v1beta1";
const [cert, key, host] = process.argv.slice(2);
const values = parse(
  readFileSync("k8s/prometheus-adapter.values.yaml", "utf8"),
);
const [{ seriesQuery, metricsQuery, resources }] = values.rules.external;
const [namespaceLabel] = Object.keys(resources.overrides);

async function answer({ pathname, searchParams }) {
  const [, namespace, metricName] =
    /\/namespaces\/(.+)\/(.+)$/.exec(pathname) ?? [];
  if (metricName !== seriesQuery) {
    const list = [{ name: seriesQuery, namespaced: true, verbs: ["get"] }];
    return { kind: "APIResourceList", groupVersion: API, resources: list };
  }
  const matchers = `${searchParams.get("labelSelector")},${namespaceLabel}=${namespace}`;
  const query = metricsQuery
    .replace("<<.Series>>", metricName)
    .replace("<<.LabelMatchers>>", matchers.replace(/=([^,]+)/g, '="$1"'));
  const reply = await fetch(
    `http://${host}:${values.prometheus.port}/api/v1/query?${new URLSearchParams({ query })}`,
  );
  const items = (await reply.json()).data.result.map(({ metric, value }) => ({
    metricName,
    metricLabels: metric,
    timestamp: new Date().toISOString(),
    value: `${Math.round(1000 * value[1])}m`,
  }));
  return { kind: "ExternalMetricValueList", apiVersion: API, items };
}

const tls = { cert: readFileSync(cert), key: readFileSync(key) };
createServer(tls, async (request, response) => {
  const body = await answer(new URL(request.url, "https://localhost"));
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify(body));
}).listen(6444, "127.0.0.1", () => console.log("Listening"));
