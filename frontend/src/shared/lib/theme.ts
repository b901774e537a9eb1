import type { CSSProperties } from "react";
import { useStore } from "@nanostores/react";
import { atom } from "nanostores";

type Theme = "light" | "dark";

const STORAGE_KEY = "qscope-theme";
export const SERIES_COLORS = 8;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function applyTheme(): Theme {
  const dark = (localStorage.getItem(STORAGE_KEY) ?? (prefersDark.matches && "dark")) === "dark";
  return (document.documentElement.dataset.theme = dark ? "dark" : "light");
}

const theme = atom(applyTheme());
prefersDark.addEventListener("change", () => theme.set(applyTheme()));

export const useTheme = () => useStore(theme);

export function toggleTheme() {
  localStorage.setItem(STORAGE_KEY, theme.get() === "dark" ? "light" : "dark");
  theme.set(applyTheme());
}

export type ColorName = `--${string}`;

/** The colour of the nth action or series, the same wherever it appears. */
export const seriesColor = (index: number): ColorName => `--series-${index % SERIES_COLORS}`;

/** For a stylesheet that colours something with `var(--action)`. */
export const actionStyle = (action: number) =>
  ({ "--action": `var(${seriesColor(action)})` }) as CSSProperties;

/** A canvas cannot read CSS variables, so it is given the theme's current value. */
export const resolveColor = (name: ColorName) =>
  getComputedStyle(document.documentElement).getPropertyValue(name).trim();

export const remInPixels = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
