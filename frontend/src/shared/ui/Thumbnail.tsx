import { Gamepad2 } from "lucide-react";
import { useState } from "react";
import { useInView } from "react-intersection-observer";
import type { Environment } from "@/shared/api/types";
import { thumbnailUrl } from "@/shared/api/urls";
import { markIfTiny } from "@/shared/lib/pictures";
import styles from "./Thumbnail.module.css";

export function Thumbnail({
  environment,
}: {
  environment: Pick<Environment, "id" | "family" | "unavailable">;
}) {
  // The server makes an environment to draw it, and loading="lazy" would ask for dozens that are out of sight.
  const [ref, wanted] = useInView({ triggerOnce: true });
  const [broken, setBroken] = useState(false);
  return (
    <span ref={ref} className={styles.thumbnail} data-family={environment.family}>
      {broken || environment.unavailable ? (
        <Gamepad2 />
      ) : (
        wanted && (
          <img
            src={thumbnailUrl(environment.id)}
            alt=""
            fetchPriority="low"
            onLoad={markIfTiny}
            onError={() => setBroken(true)}
          />
        )
      )}
    </span>
  );
}
