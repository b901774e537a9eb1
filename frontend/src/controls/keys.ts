const WORDS = {
  ArrowLeft: /left|west|torque −/i,
  ArrowRight: /right|east|torque \+/i,
  ArrowUp: /^up|north|main engine|gas/i,
  ArrowDown: /^down|south|brake/i,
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

/** Which keys make which action, going by the actions' names. The digits make the first nine, whatever they are. */
export function keyboardFor(actions: string[]) {
  const idle = actions.findIndex((name) => IDLE.test(name));
  const chords = actions.map((name) =>
    Object.entries(WORDS).flatMap(([key, words]) => (words.test(name) ? key : [])),
  );
  const used = new Set(chords.flat());
  // Pong's paddle goes up on RIGHT and down on LEFT.
  const standIns: Record<string, string> =
    used.has("ArrowUp") || used.has("ArrowDown") ? {} : { ArrowUp: "ArrowRight", ArrowDown: "ArrowLeft" };
  const digitOf = (key: string) =>
    /^[1-9]$/.test(key) && Number(key) <= actions.length ? Number(key) - 1 : undefined;

  /** The action for the keys that are down, in the order that they were pressed. Older keys give way. */
  function actionOf(pressed: string[]): number | undefined {
    const keys = new Set(pressed.map((key) => standIns[key] ?? key));
    if (keys.size === 0) return undefined;
    const match = chords.findIndex(
      (chord) => chord.length === keys.size && chord.every((key) => keys.has(key)),
    );
    return digitOf(pressed.at(-1)!) ?? (match >= 0 ? match : actionOf(pressed.slice(1)));
  }

  return {
    /** What happens while no key is down. A game that has no such action waits for each move. */
    idle: idle >= 0 ? idle : undefined,
    actionOf,
    uses: (key: string) => used.has(standIns[key] ?? key) || digitOf(key) !== undefined,
    hintOf: (action: number) =>
      chords[action]!.map((key) => SYMBOLS[key]).join(" ") || (action < 9 ? `${action + 1}` : ""),
    isChord: (action: number) => chords[action]!.length > 1,
  };
}
