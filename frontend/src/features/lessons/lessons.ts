import type { Lesson } from "@/shared/api/types";
import { formatCount, plural } from "@/shared/lib/format";

export function durationOf({ minutes }: Lesson): string {
  if (minutes >= 90) return `about ${formatCount(minutes / 60)} hours`;
  return `about ${plural(Math.ceil(minutes), "minute")}`;
}

/** Those that are not the long version of another. */
export const mainLessons = (lessons: Lesson[]) =>
  lessons.filter(({ long_version_of }) => !lessons.some(({ id }) => id === long_version_of));
