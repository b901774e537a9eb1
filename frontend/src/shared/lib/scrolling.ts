const LONGEST_THAT_FITS = 6;

/** Props for a list that scrolls when it is long, so that a keyboard can scroll it too. */
export const scrollingList = (length: number) => (length > LONGEST_THAT_FITS ? { tabIndex: 0 } : {});
