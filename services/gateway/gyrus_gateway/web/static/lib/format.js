// Numbers, dates and hashes, as people read them.

const AGES = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3600, minute: 60 };
const RELATIVE = new Intl.RelativeTimeFormat("en");
const DAY = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const number = (value) => value.toLocaleString("en");
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const percent = (share) => `${Math.round(share * 100)}%`;
export const seconds = (value) => (value < 1 ? `${Math.max(1, Math.round(value * 1000))} ms` : `${value.toFixed(1)} s`);
export const short = (revision) => revision.replace(/\b([0-9a-f]{8})[0-9a-f]{32}\b/g, "$1");
export const shortRange = (range) => short(range).replace(/\b([0-9a-f]{8})[0-9a-f]{4}\b/g, "$1");
export const subject = (message) => message.trim().split("\n", 1)[0] || "(no message)";
export const words = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const day = (date) => DAY.format(new Date(date));
export const moment = (date) => MOMENT.format(new Date(date));

export function dollars(value) {
  if (value > 0 && value < 0.0001) return "under $0.0001";
  const digits = value > 0 && value < 0.1 ? 4 : 2;
  return `$${value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function bytes(size) {
  const power = Math.min(3, Math.floor(Math.log10(size || 1) / 3));
  return `${(size / 1000 ** power).toFixed(power && 1)} ${["B", "kB", "MB", "GB"][power]}`;
}

export function ago(date) {
  const distance = (new Date(date) - Date.now()) / 1000;
  const unit = Object.keys(AGES).find((name) => Math.abs(distance) >= AGES[name]);
  return unit ? RELATIVE.format(Math.round(distance / AGES[unit]), unit) : distance > 5 ? "shortly" : "just now";
}

/** "a, b" as a list. An item may hold a comma, so the list that was `shown` stays as it is if its text does. */
export function listed(text, shown = []) {
  if (text === shown.join(", ")) return shown;
  return text
    .split(/[,\n]/)
    .map((item) => item.trim())
    .filter(Boolean);
}
