import type { FrameHeader } from "@/shared/api/types";

export interface Frame extends FrameHeader {
  picture: Blob;
}

/** A binary message is a 4-byte big-endian length, that many bytes of JSON, then a PNG or JPEG. */
export function unpackFrame(message: ArrayBuffer): Frame {
  const pictureStart = 4 + new DataView(message).getUint32(0);
  const header = JSON.parse(new TextDecoder().decode(message.slice(4, pictureStart))) as FrameHeader;
  return { ...header, picture: new Blob([new Uint8Array(message, pictureStart)]) };
}
