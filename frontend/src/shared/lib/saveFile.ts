export function saveFile(content: Blob, name: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // The browser does not say when it has finished reading.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
