/** The server's prose, with its `backticked` words as code. They come from users' environments, so all stays text. */
export function Sentence({ text }: { text: string }) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}
