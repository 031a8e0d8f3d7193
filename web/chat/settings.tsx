import type { JSX } from "preact";
import type { JobDetail } from "../../lib/api/schemas.ts";
import { NumberField } from "../parts/number-field.tsx";
import type { ChatSettings } from "./conversation.ts";

export function Settings(props: {
  job: JobDetail;
  settings: ChatSettings;
  onChange(settings: ChatSettings): void;
}): JSX.Element {
  const { job, settings } = props;
  const change = (part: Partial<ChatSettings>): void =>
    props.onChange({ ...settings, ...part });
  return (
    <div class="card stack">
      <label class="field">
        Weights
        <select
          value={settings.model}
          onChange={(event) => change({ model: event.currentTarget.value })}
        >
          <option value={job.id}>The newest</option>
          {job.job.checkpoint.best && (
            <option value={`${job.id}:best`}>Of the best evaluation</option>
          )}
          <option value={`${job.id}:base`}>Before training</option>
        </select>
      </label>
      <label class="field">
        System message
        <textarea
          rows={4}
          value={settings.system}
          onInput={(event) => change({ system: event.currentTarget.value })}
        />
      </label>
      <div class="row">
        <div class="field">
          Temperature
          <NumberField
            label="Temperature"
            min={0}
            max={2}
            step={0.01}
            value={settings.temperature}
            onChange={(temperature) => change({ temperature })}
          />
        </div>
        <div class="field">
          Most tokens
          <NumberField
            label="Most tokens"
            placeholder="auto"
            min={1}
            value={settings.maxTokens}
            onChange={(maxTokens) => change({ maxTokens })}
          />
        </div>
      </div>
    </div>
  );
}
