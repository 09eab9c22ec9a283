import { expect, test } from "vitest";
import { pathHider } from "../../tools/core/records/places.ts";

const hide = pathHider({ root: "/srv/fft", home: "/srv/fft" });

test.each([
  ["./bench >/scratch/ana/out.txt 2>/srv/fft/err", "./bench ><outside>/out.txt 2><project>/err"],
  ["$" + "{DATA:-/scratch/ana/in}", "$" + "{DATA:-<outside>/in}"],
  ["cc @/scratch/ana/flags -isystem/opt/mkl/include", "cc @<outside>/flags -isystem<outside>/include"],
  ['cc "-I/opt/mkl/include"', 'cc "-I<outside>/include"'],
  ["-/scratch/ana/old\n+/scratch/ana/new", "-<outside>/old\n+<outside>/new"],
  [String.raw`"saved\n/scratch/ana/out"`, String.raw`"saved\n<outside>/out"`],
  ["See **/srv/fft/a.c**", "See **<project>/a.c**"],
  ["<td>/scratch/ana//out</td>", "<td><outside>/out</td>"],
])("hides the path in %s", (text, hidden) => {
  expect(hide(text)).toBe(hidden);
});

test.each([
  '"$ROOT"/data/in.bin',
  '"$(dirname "$0")"/data/in.bin',
  "src/c++/data/in.bin",
  "src/**/data/in.bin",
  "<project>/data/in.bin",
  "https://example.org/data/in.bin",
  "./bench >/dev/null",
])("leaves %s alone", (text) => {
  expect(hide(text)).toBe(text);
});
