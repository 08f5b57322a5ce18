// Writes numbers and times for people.

/** @param {number} n */
export const count = (n) => Math.round(n).toLocaleString("en");

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} fraction */
export const percent = (fraction) => fraction.toLocaleString("en", { style: "percent", maximumSignificantDigits: 2 });

/** @param {number} n */
export function bytes(n) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${(n / 1000 ** power).toLocaleString("en", { maximumSignificantDigits: 3 })} ${units[power]}`;
}

const days = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const minutes = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });

/** @param {string} time */
export const day = (time) => days.format(new Date(time));

/** @param {string} time */
export const minute = (time) => minutes.format(new Date(time));

const languages = new Intl.DisplayNames("en", { type: "language" });

/** @param {string} code */
export function language(code) {
  try {
    return languages.of(code) ?? code;
  } catch {
    return code || "Unknown"; // another producer may have written anything
  }
}

/** @param {string} id */
export const place = (id) => id.replace(/^file:\/\//, "");
