import "katex/dist/katex.min.css";
import Markdown, { type Components } from "react-markdown";
import rehypeKatex from "rehype-katex";
import remarkMath from "remark-math";
import styles from "./Lessons.module.css";

const COMPONENTS: Components = {
  // A wide equation scrolls, and a keyboard must be able to scroll it too.
  span: ({ node, ...props }) => (
    <span {...props} tabIndex={props.className === "katex-display" ? 0 : undefined} />
  ),
};

/** Markdown with typeset equations. HTML in it stays text. */
export default function Prose({ text }: { text: string }) {
  return (
    <div className={styles.prose}>
      <Markdown remarkPlugins={[remarkMath]} rehypePlugins={[rehypeKatex]} components={COMPONENTS}>
        {text}
      </Markdown>
    </div>
  );
}
