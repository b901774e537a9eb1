import { Download } from "lucide-react";
import { problemsOf } from "@/shared/api/errors";
import { useDownload } from "@/shared/api/exchange";
import { useCanControl } from "@/shared/api/system";
import { appUrl } from "@/shared/api/urls";
import { Button } from "@/shared/ui/Button";
import { Problems } from "@/shared/ui/Notice";

const FORMATS = ["mp4", "gif"] as const;

export function VideoButtons({ path, checkpoint }: { path: string; checkpoint?: number }) {
  const { mutate, isPending, variables, error } = useDownload();
  return (
    <>
      <div className="row" role="group" aria-label="Video">
        {FORMATS.map((format) => (
          <Button
            key={format}
            icon={Download}
            disabled={isPending}
            title="A video of the episode, with its Q-values beside it"
            onClick={() => mutate(appUrl(path, { format, checkpoint }))}
          >
            {isPending && variables.searchParams.get("format") === format
              ? "Recording…"
              : format.toUpperCase()}
          </Button>
        ))}
      </div>
      <Problems problems={problemsOf(error)} />
    </>
  );
}

interface EpisodeVideoProps {
  runId: number;
  index: number;
  /** Whose Q-values to draw; by default, the checkpoint nearest to the episode. */
  checkpoint?: number;
}

/** Downloads a training episode. Hidden from the audience. */
export function EpisodeVideo({ runId, index, checkpoint }: EpisodeVideoProps) {
  const path = `api/runs/${runId}/export/episodes/${index}`;
  return useCanControl() && <VideoButtons key={path} path={path} checkpoint={checkpoint} />;
}
