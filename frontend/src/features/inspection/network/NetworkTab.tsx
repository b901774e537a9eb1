import { useQuery } from "@tanstack/react-query";
import { QueryView } from "@/features/inspection/QueryView";
import { ViewHeader } from "@/features/inspection/ViewHeader";
import { MetricCharts } from "@/features/metrics/MetricCharts";
import { usePlayingSubject, type RunViewProps } from "@/features/playback/subjects";
import { isLive, networkQuery } from "@/shared/api/inspection";
import { formatCount } from "@/shared/lib/format";
import { ForwardPass } from "./ForwardPass";

const BY_LAYER = ["layer_sensitivity", "layer_grad_norm", "dead_units", "layer_noise"];

export function NetworkTab(props: RunViewProps) {
  const subject = usePlayingSubject(props);
  const query = useQuery({ ...networkQuery(subject), refetchInterval: isLive(subject) && 3000 });
  return (
    <div className="stack">
      <ViewHeader title="How does it decide?" origin={query.data?.source}>
        {query.data && (
          <span className="muted small figures">{formatCount(query.data.parameters)} parameters</span>
        )}
      </ViewHeader>
      <QueryView query={query}>
        {({ layers }) => (
          <>
            {props.run.config.exploration.kind === "noisy" && (
              <p className="muted">
                The noisy layers are shown without their noise, as they play in evaluation.
              </p>
            )}
            <ForwardPass {...props} layers={layers} />
            <MetricCharts run={props.run} names={BY_LAYER} />
          </>
        )}
      </QueryView>
    </div>
  );
}
