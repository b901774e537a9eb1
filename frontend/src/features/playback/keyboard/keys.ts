const WORDS = {
  ArrowLeft: /left|west|torque −/i,
  ArrowRight: /right|east|torque \+/i,
  ArrowUp: /^up|north|main engine|gas/i,
  ArrowDown: /^down|^lower|south|brake/i,
  " ": /fire|^hit$|^pick up$/i,
};
const IDLE = /^(noop|coast|no torque|stay|wait)$/i;
const SYMBOLS: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  " ": "space",
};

/** Atari's paddles are knobs, so RIGHT and LEFT turn one that may move up and down. UP and DOWN do nothing. */
const VERTICAL_PADDLE = {
  ...WORDS,
  ArrowUp: /^RIGHT/,
  ArrowDown: /^LEFT/,
  ArrowLeft: /^$/,
  ArrowRight: /^$/,
};
const WORDS_BY_ENV = new Map([["Pong", VERTICAL_PADDLE]]);

/** Maps keys to actions by the actions' names. The digits 1 to 9 always select the first nine. */
export function keyboardFor(actions: string[], envTitle = "") {
  const idle = actions.findIndex((name) => IDLE.test(name));
  const chords = actions.map((name) =>
    Object.entries(WORDS_BY_ENV.get(envTitle) ?? WORDS).flatMap(([key, words]) =>
      words.test(name) ? key : [],
    ),
  );
  const used = new Set(chords.flat());
  const digitOf = (key: string) =>
    /^[1-9]$/.test(key) && Number(key) <= actions.length ? Number(key) - 1 : undefined;

  /** The action for the keys that are down, in the order that they were pressed. Older keys give way. */
  function actionOf(pressed: string[]): number | undefined {
    const keys = new Set(pressed);
    if (keys.size === 0) return undefined;
    const match = chords.findIndex(
      (chord) => chord.length === keys.size && chord.every((key) => keys.has(key)),
    );
    return digitOf(pressed.at(-1)!) ?? (match >= 0 ? match : actionOf(pressed.slice(1)));
  }

  const isFirstOfOneKey = (action: number) =>
    chords[action]!.length === 1 && actionOf(chords[action]!) === action;

  return {
    /** The no-op action, taken while no key is down. Without one, each key press takes one step. */
    idle: idle >= 0 ? idle : undefined,
    actionOf,
    uses: (key: string) => used.has(key) || digitOf(key) !== undefined,
    hintOf: (action: number) =>
      chords[action]!.map((key) => SYMBOLS[key]).join(" ") || (action < 9 ? `${action + 1}` : ""),
    /** No button for an action that is a key combination, or that this environment ignores. */
    hasButton: (action: number) =>
      action !== idle && (WORDS_BY_ENV.has(envTitle) ? isFirstOfOneKey(action) : chords[action]!.length < 2),
  };
}
