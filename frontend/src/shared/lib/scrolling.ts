const LONGEST_THAT_FITS = 6;

/** Makes a long list focusable, so that it can be scrolled by keyboard. */
export const scrollingList = (length: number) => (length > LONGEST_THAT_FITS ? { tabIndex: 0 } : {});
