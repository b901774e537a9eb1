import type { SeriesStyle } from "@/features/compare/variants";
import { loadPicture } from "@/shared/lib/pictures";
import { resolveColor, type ColorName } from "@/shared/lib/theme";

const PNG_SCALE = 2;

function element(name: string, attributes: Record<string, string | number>, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
  made.textContent = text;
  return made;
}

/** A figure as a file that needs no stylesheet, with the title and legend that the page shows beside it. */
export function toSvg(drawing: SVGSVGElement, title: string, legend: SeriesStyle[]): Blob {
  const { width, height } = drawing.viewBox.baseVal;
  const size = Number(drawing.getAttribute("font-size"));
  const font = "Inter, system-ui, sans-serif";
  const ruler = Object.assign(document.createElement("canvas").getContext("2d")!, {
    font: `${size}px ${font}`,
  });

  const heading = [
    element("text", { x: size, y: 2 * size, "font-size": 1.25 * size, "font-weight": 600 }, title),
  ];
  let [x, y] = [size, (legend.length ? 4 : 2) * size];
  for (const { label, color, dash } of legend) {
    const length = ruler.measureText(label).width + 3.5 * size;
    if (x > size && x + length > width) [x, y] = [size, y + 1.5 * size];
    const stroke = { stroke: `var(${color})`, "stroke-width": 3, "stroke-dasharray": dash ?? "none" };
    heading.push(element("path", { d: `M${x},${y - 0.35 * size}h${1.5 * size}`, ...stroke }));
    heading.push(element("text", { x: x + 2 * size, y }, label));
    x += length;
  }

  const top = y + size / 2;
  const body = element("g", { transform: `translate(0,${top})` });
  body.append(...drawing.cloneNode(true).childNodes);
  body.querySelectorAll("[data-cursor]").forEach((cursor) => cursor.remove());
  const type = { "font-family": font, "font-size": size, fill: "var(--text)" };
  const file = element("svg", {
    width,
    height: height + top,
    viewBox: `0 0 ${width} ${height + top}`,
    ...type,
  });
  file.append(element("rect", { width: "100%", height: "100%", fill: "var(--surface)" }), ...heading, body);
  for (const part of [file, ...file.querySelectorAll("*")]) {
    for (const attribute of part.attributes) {
      const color = /^var\((--[\w-]+)\)$/.exec(attribute.value)?.[1];
      if (color) attribute.value = resolveColor(color as ColorName);
    }
  }
  return new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" });
}

export async function toPng(svg: Blob): Promise<Blob> {
  const image = await loadPicture(URL.createObjectURL(svg));
  const canvas = new OffscreenCanvas(image.width * PNG_SCALE, image.height * PNG_SCALE);
  canvas.getContext("2d")!.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return canvas.convertToBlob();
}
