import { finding, panel, review } from "./script.ts";

/** A made-up design with planted flaws, and a script for its panel. The sample report in the docs comes from it. */
export const DESIGN = {
  "design.md": `# Does compound K speed the growth of tomato seedlings?

We sow 40 seedlings in two trays of 20.
The tray by the window gets compound K. The tray by the door gets water.
Each seedling's height is measured daily for 14 days by the person who waters them.
We run a t-test each day, and stop once p < 0.05.
The dose is 50 mg/L, dissolved in 1% ethanol.
`,
  "pilot.csv": "seedling,group,height\n1,K,41\n2,K,4.4\n3,water,38\n4,water,36\n",
};

const at = (line, quote, severity, title, detail, fix, file = "design.md") =>
  finding(title, { file, line, quote, severity, detail, fix });

const REVIEWS = {
  "experimental-design": review(
    [
      at(
        4,
        "The tray by the window gets compound K.",
        "critical",
        "Treatment cannot be told from tray and light",
        "All treated seedlings share one tray and the brighter place. More light would give the same result as a working compound.",
        "Use single pots, and assign treatment and position at random.",
      ),
      at(
        5,
        "by the person who waters them",
        "major",
        "Heights are not measured blind",
        "The measurer knows the groups, and a bent stem leaves room for judgement.",
        "Code the pots, and have someone else measure.",
      ),
      at(
        7,
        "dissolved in 1% ethanol",
        "critical",
        "The control lacks the solvent",
        "Only the treated group gets ethanol, which may itself change growth.",
        "Give the controls 1% ethanol too.",
      ),
    ],
    {
      summary:
        "I followed the plan from sowing to analysis. As written, it cannot show that the compound is the cause.",
      doneWell: ["The dose and the duration are fixed beforehand."],
    },
  ),
  statistics: review(
    [
      at(
        3,
        "two trays of 20",
        "critical",
        "There is one unit in each group",
        "The tray receives the treatment, so its 20 seedlings are not independent.",
        "Treat pots one by one.",
      ),
      at(
        6,
        "stop once p < 0.05",
        "major",
        "Testing daily inflates false positives",
        "Up to 14 looks at the data give far more than a 5% chance of a false result.",
        "Fix one test on day 14.",
      ),
    ],
    {
      summary: "I compared the analysis with the way that units are assigned. The stated error rate does not hold.",
      doneWell: ["Height is a single, simple outcome."],
      recommendations: ["Work out the number of pots from the smallest gain that would matter."],
    },
  ),
  "data-engineering": review(
    [
      at(
        3,
        "2,K,4.4",
        "minor",
        "The pilot seems to mix units",
        "One height is a tenth of the others, and the column names no unit.",
        "Check the notebook, and put the unit in the heading.",
        "pilot.csv",
      ),
    ],
    {
      summary:
        "I read the pilot table row by row, and looked for how the daily readings will be kept. One value needs checking.",
      doneWell: ["Each seedling has its own ID."],
    },
  ),
};

const VOTES = {
  "statistics F1.2": [
    "disagree",
    "A ruler leaves little room for bias, so I would call this minor.",
    "Bias is small beside the spread between plants.",
  ],
  "statistics F1.3": [
    "disagree",
    "Ethanol at 1% would more likely slow growth, so a gain would still be a gain.",
    "The bias probably runs against the hypothesis.",
  ],
  "data-engineering F1.3": ["abstain", "I cannot judge what ethanol does to seedlings.", ""],
  "statistics F1.1": [
    "agree",
    "It covers my finding: single pots would mend both.",
    "Swapping the trays daily would even out the light.",
  ],
};

const REPLIES = {
  "F1.2": "The expected gain is a few millimetres, which is what straightening a stem adds.",
  "F1.3": "The direction is a guess, and a null result could not be read at all.",
};

const ROLES = {
  "experimental-design": ["Design critic", "Looks for other causes of the hoped-for result."],
  statistics: ["Statistician", "Checks that the test fits the design."],
  "data-engineering": ["Data keeper", "Follows the readings from the ruler to the table."],
};

export const experimentPanel = panel({
  nominator: () => ({
    members: Object.entries(ROLES).map(([name, [role, perspective]]) => ({
      name,
      role,
      perspective,
      hope: "What to change before sowing.",
    })),
  }),
  review: ({ name }) => REVIEWS[name],
  clerk: () => ({ groups: [["F1.1", "F2.1"]] }),
  vote(name, id, phase) {
    const [vote, reason, counter] = VOTES[`${name} ${id}`] ?? [
      "agree",
      "The text bears it out.",
      "The effect may be small.",
    ];
    return phase === "revote"
      ? { vote, reason: "The reply does not change my view.", counter: "" }
      : { vote, reason, counter };
  },
  reply: (id) => ({ message: REPLIES[id] ?? "It stands." }),
});
