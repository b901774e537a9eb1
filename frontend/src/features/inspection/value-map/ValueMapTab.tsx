import { useQuery } from "@tanstack/react-query";
import { useDebounce } from "use-debounce";
import { Answer } from "@/features/inspection/Answer";
import { ViewHeader } from "@/features/inspection/ViewHeader";
import { usePlayingSubject, type TabProps } from "@/features/playback/tabs";
import { useExtra } from "@/features/playback/usePlayback";
import { isInapplicable, isLive, valueMapQuery } from "@/shared/api/inspection";
import { useSeen } from "@/shared/lib/visibility";
import { Button } from "@/shared/ui/Button";
import { Axes } from "./Axes";
import { Maps } from "./Maps";
import { useSlice } from "./useSlice";

export function ValueMapTab(props: TabProps) {
  const subject = usePlayingSubject(props);
  const [ref, seen] = useSeen();
  const { slice, isChosen, reset } = useSlice();
  const [asked] = useDebounce(slice, 120, { maxWait: 240, leading: true });
  const query = useQuery({
    ...valueMapQuery(subject, asked),
    refetchInterval: ({ state }) => isLive(subject) && seen && !isInapplicable(state.error) && 2000,
  });
  useExtra(props.playback, "position", seen && query.isSuccess);
  return (
    <div ref={ref} className="stack">
      <ViewHeader title="What is each state worth?" origin={query.data?.source}>
        {isChosen && <Button onClick={reset}>Reset</Button>}
        {query.data && <Axes map={query.data} />}
      </ViewHeader>
      <Answer query={query}>{(map) => <Maps {...props} map={map} />}</Answer>
    </div>
  );
}
