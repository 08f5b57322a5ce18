// Writes numbers, times and names for people.
import { isMidnight, lastDay } from "./selection.js";

/** @param {number} n */
export const count = (n) => Math.round(n).toLocaleString("en");

/** @type {(n: number, one: string, many?: string) => string} */
export const noun = (n, one, many = `${one}s`) => (n === 1 ? one : many);

/** @type {(n: number, one: string, many?: string) => string} */
export const plural = (n, one, many) => `${count(n)} ${noun(n, one, many)}`;

/**
 * Rounds down, so that only the whole is 100%.
 * @param {number} fraction
 */
export const percent = (fraction) => (fraction * (1 + 1e-9)).toLocaleString("en", { style: "percent", maximumSignificantDigits: 2, roundingMode: "trunc" });

/** @param {number} n */
export function bytes(n) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(n, 1)) / 3));
  return `${(n / 1000 ** power).toLocaleString("en", { maximumSignificantDigits: 3 })} ${units[power]}`;
}

const days = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const months = new Intl.DateTimeFormat("en-GB", { month: "short", year: "numeric", timeZone: "UTC" });
const years = new Intl.DateTimeFormat("en-GB", { year: "numeric", timeZone: "UTC" });
const minutes = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short", timeZone: "UTC" });

/** @param {string} time */
export const day = (time) => days.format(new Date(time));

/** @param {string} time */
export const minute = (time) => `${minutes.format(new Date(time))} UTC`;

/**
 * Names a period whose end is left out, in the largest unit that it is made of.
 * @type {(since: string, until: string) => string}
 */
export function period(since, until) {
  if (!isMidnight(since) || !isMidnight(until)) return `${minutes.formatRange(new Date(since), new Date(until))} UTC`;
  /** @param {string} start what each bound has after its year, or after its month */
  const bothAt = (start) => [since, until].every((time) => time.slice(0, 10).endsWith(start));
  const unit = (bothAt("-01-01") && years) || (bothAt("-01") && months) || days;
  return unit.formatRange(new Date(since), new Date(lastDay(until)));
}

/** @type {Record<string, Intl.DateTimeFormatOptions>} */
const tickParts = { hour: { timeStyle: "short" }, month: { month: "short", year: "numeric" }, year: { year: "numeric" } };

/**
 * Names a step of a timeline as briefly as can be.
 * @type {(time: string, step: string) => string}
 */
export const tick = (time, step) => new Date(time).toLocaleString("en-GB", { ...(tickParts[step] ?? { day: "numeric", month: "short" }), timeZone: "UTC" });

const languages = new Intl.DisplayNames("en", { type: "language" });

/** @param {string} code */
export function language(code) {
  try {
    return languages.of(code) ?? code;
  } catch {
    return code || "Unknown"; // another producer may have written anything
  }
}

/**
 * Shortens a query that is a whole paragraph.
 * @param {string} text
 */
export const brief = (text) => text.replace(/^(.{80}).{2,}$/su, "$1…");
