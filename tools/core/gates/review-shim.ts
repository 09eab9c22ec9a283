import type { Judge } from "../protocol/names.ts";
import { readReview as read } from "../protocol/reply.ts";

export function readReview(text: string, judge: Judge) {
  const review = read(text, judge);
  const files = review.files.filter((entry) => entry !== "none");
  return {
    established: [] as string[],
    opening: review.gist,
    filesNone: files.length < review.files.length,
    ...review,
    files,
  };
}
