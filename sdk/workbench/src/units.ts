// Quantities, to three digits.

function scaled(value: number, units: string[]): string {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; ++unit) value /= 1000;
  return `${Number(value.toPrecision(3))} ${units[unit]}`.trim();
}

export const duration = (seconds: number): string => scaled(seconds * 1e9, ["ns", "µs", "ms", "s"]);
export const bytes = (count: number): string => scaled(count, ["B", "kB", "MB", "GB", "TB"]);
export const amount = (count: number): string => scaled(count, ["", "k", "M", "G", "T"]);
export const times = (ratio: number): string => `${Number(ratio.toPrecision(ratio < 10 ? 2 : 3))}×`;
export const percent = (share: number): string => `${Math.round(share * 100)}%`;
export const plural = (count: number, noun: string): string =>
  `${count} ${noun}${count === 1 ? "" : "s"}`;
