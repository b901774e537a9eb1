import { useQuery } from "@tanstack/react-query";
import { useDebounce } from "use-debounce";
import { QueryView } from "@/features/inspection/QueryView";
import { ViewHeader } from "@/features/inspection/ViewHeader";
import { usePlayingSubject, type RunViewProps } from "@/features/playback/subjects";
import { useExtra } from "@/features/playback/usePlayback";
import { isInapplicable, isLive, valueMapQuery } from "@/shared/api/inspection";
import { useVisible } from "@/shared/lib/visibility";
import { Button } from "@/shared/ui/Button";
import { Maps } from "./Maps";
import { AxisPickers } from "./SliceControls";
import { useSlice } from "./useSlice";

export function ValueMapTab(props: RunViewProps) {
  const subject = usePlayingSubject(props);
  const [ref, visible] = useVisible();
  const { slice, isChosen, reset } = useSlice();
  const [debounced] = useDebounce(slice, 120, { maxWait: 240, leading: true });
  const query = useQuery({
    ...valueMapQuery(subject, debounced),
    refetchInterval: ({ state }) => isLive(subject) && visible && !isInapplicable(state.error) && 2000,
  });
  useExtra(props.playback, "position", visible && query.isSuccess);
  return (
    <div ref={ref} className="stack">
      <ViewHeader title="What is each state worth?" origin={query.data?.source}>
        {isChosen && <Button onClick={reset}>Reset</Button>}
        {query.data && <AxisPickers map={query.data} />}
      </ViewHeader>
      <QueryView query={query}>{(map) => <Maps {...props} map={map} />}</QueryView>
    </div>
  );
}
