import { expect, test } from "vitest";
import { unpackFrame } from "./frame";

test("a frame is a length, that much JSON, and the picture", async () => {
  const header = new TextEncoder().encode('{"step":7,"q_values":[1.5,null]}');
  const frame = unpackFrame(new Uint8Array([0, 0, 0, header.length, ...header, 137, 80]).buffer);
  expect(frame).toMatchObject({ step: 7, q_values: [1.5, null] });
  expect([...new Uint8Array(await frame.picture.arrayBuffer())]).toEqual([137, 80]);
});
