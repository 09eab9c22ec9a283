import { generateKeyPairSync } from "node:crypto";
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

const privateKey = (kind, options, type) =>
  generateKeyPairSync(kind, options).privateKey.export({ type, format: "pem" });
const KEYS = {
  ed25519: privateKey("ed25519", {}, "pkcs8"),
  "elliptic curve": privateKey("ec", { namedCurve: "prime256v1" }, "sec1"),
  RSA: privateKey("rsa", { modulusLength: 2048 }, "pkcs1"),
};
const QUOTINGS = {
  plain: (key) => key,
  "in a diff": (key) => key.replace(/^/gm, "-"),
  "in a quotation": (key) => key.replace(/^/gm, "> "),
  "with line numbers": (key) => key.replace(/^/gm, "    12\t"),
  "in JSON": JSON.stringify,
  "cut off": (key) => key.split("\n").slice(0, 3).join("\n"),
};

for (const [kind, key] of Object.entries(KEYS))
  test.each(Object.entries(QUOTINGS))(`a private ${kind} key is masked, %s`, async (_, quote) => {
    const text = `Before.\n${quote(key)}\nAfter.`;
    const masked = (await maskerFor([text])).mask(text);

    expect(masked).toMatch(/^Before\..*\[secret masked\].*After\.$/s);
    const body = key.split("\n").filter((line) => line.length > 8 && !line.startsWith("-"));
    expect(body.filter((line) => masked.includes(line))).toEqual([]);
  });

test("code that only names a key's markers is left alone", async () => {
  const text = `begin = "-----BEGIN PRIVATE KEY-----"\nend = "-----END PRIVATE KEY-----"\ndigest = "${filler(64)}"`;
  expect((await maskerFor([text])).count).toBe(0);
});
