import { expect, test } from "vitest";
import { maskerFor, secretsInFiles } from "../../tools/core/archive/secrets.ts";

const filler = (length) => "a7Qm2Zt9Lx4Vb8Nc1Rd6".repeat(8).slice(0, length);

test.each([
  ["sk-ant-oat01-", 95],
  ["sk-ant-ort01-", 95],
  ["sk-ant-admin01-", 95],
  ["sk-ant-api03-", 95],
  ["sk-or-v1-", 64],
  ["ABSK", 128],
  ["bedrock-api-key-", 140],
  ["gsk_", 52],
  ["ghp_", 36],
])("a key that starts with %s is masked", async (prefix, length) => {
  const text = `Result: it ran with ${prefix}${filler(length)} set.`;
  const { count, mask } = await maskerFor([text]);
  expect([count, mask(text)]).toEqual([1, "Result: it ran with [secret masked] set."]);
});

test("names that only look like a key's start are left alone", async () => {
  const text = "Keys start with sk-ant-oat01- or ABSK. See task-0123456789abcdef0123456789abcdef and sk-learn.";
  expect((await maskerFor([text])).count).toBe(0);
});

test("among many files, each secret is placed in its own", async () => {
  const files = Array.from({ length: 1200 }, (_, i) => ({ file: `f${i}`, content: "plain words\n".repeat(100) }));
  for (const i of [3, 1100]) files[i].content = `one\ntwo sk-or-v1-${filler(64)}`;
  expect((await secretsInFiles(files)).map(({ file, line }) => `${file}:${line}`)).toEqual(["f3:2", "f1100:2"]);
});
