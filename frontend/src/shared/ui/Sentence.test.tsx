import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { Sentence } from "./Sentence";

test("a key is code, and markup in it or a stray backtick stays text", () => {
  expect(renderToStaticMarkup(<Sentence text="From `<b>map</b>` and `x" />)).toBe(
    "From <code>&lt;b&gt;map&lt;/b&gt;</code> and `x",
  );
});
