import type { Frame } from "@/shared/stream/frame";

/** Under keyboard control, show the Q-values of the state that the user has yet to act in. */
export const choiceOf = (frame: Frame) =>
  frame.extras?.ahead ? { ...frame.extras.ahead, action: null } : frame;
