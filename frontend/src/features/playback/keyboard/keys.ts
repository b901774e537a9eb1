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
const WORDS_BY_GAME = new Map([["Pong", VERTICAL_PADDLE]]);

/** Which keys make which action, going by the actions' names. The digits make the first nine, whatever they are. */
export function keyboardFor(actions: string[], game = "") {
  const idle = actions.findIndex((name) => IDLE.test(name));
  const chords = actions.map((name) =>
    Object.entries(WORDS_BY_GAME.get(game) ?? WORDS).flatMap(([key, words]) => (words.test(name) ? key : [])),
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
    /** What happens while no key is down. A game that has no such action waits for each move. */
    idle: idle >= 0 ? idle : undefined,
    actionOf,
    uses: (key: string) => used.has(key) || digitOf(key) !== undefined,
    hintOf: (action: number) =>
      chords[action]!.map((key) => SYMBOLS[key]).join(" ") || (action < 9 ? `${action + 1}` : ""),
    /** One that is made by several keys needs no button, nor does one that this game ignores. */
    hasButton: (action: number) =>
      action !== idle && (WORDS_BY_GAME.has(game) ? isFirstOfOneKey(action) : chords[action]!.length < 2),
  };
}
