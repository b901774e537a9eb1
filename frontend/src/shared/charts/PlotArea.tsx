import { useEffect, useEffectEvent, useRef } from "react";
import { useTheme } from "@/shared/lib/theme";
import styles from "./Chart.module.css";
import { Plot, type PlotContent, type PlotHandlers } from "./Plot";

export function PlotArea({ content, ...handlers }: { content: PlotContent } & PlotHandlers) {
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot>(null);
  const theme = useTheme();
  const looks = content.traces.map(({ look, color }) => look + color).join();

  const build = useEffectEvent((element: HTMLElement) => {
    plot.current = new Plot(element, content, handlers);
  });

  // Fonts and line widths follow the size of the page, so a resize rebuilds the plot.
  useEffect(() => {
    const element = host.current!;
    const destroy = () => {
      plot.current?.destroy();
      plot.current = null;
    };
    const resizes = new ResizeObserver(() => {
      destroy();
      build(element);
    });
    resizes.observe(element);
    return () => {
      resizes.disconnect();
      destroy();
    };
  }, [theme, looks]);

  useEffect(() => plot.current?.show(content), [content]);

  return <div ref={host} className={styles.plot} />;
}
