import type { PanelResult } from "./committee/conclude.ts";
import type { CommitteeConfig } from "./committee/config.ts";
import type { Member, PanelStep } from "./committee/state.ts";
import type { RoomConfig } from "./room/config.ts";
import type { DebateResult } from "./room/room.ts";
import type { Ballot } from "./room/transcript.ts";
import type { Spend } from "./seats/budget.ts";

/** What the entries of a debate or a panel keep in their `data`, by the kind of their thread. */
export interface StoredData {
  room: SharedData & {
    config?: RoomConfig;
    ballot?: Ballot;
    correction?: boolean;
    verdict?: DebateResult;
  };
  committee: SharedData & {
    config?: CommitteeConfig;
    nominees?: Member[];
    step?: PanelStep;
    /** Of the target. */
    digest?: string;
    verdict?: PanelResult;
  };
}

interface SharedData {
  spend?: Spend;
  /** Why the seat gave no answer. */
  absent?: string;
}

declare module "../../core/protocol/entry.ts" {
  interface EntryData {
    room: StoredData["room"];
    committee: StoredData["committee"];
    turn: StoredData[keyof StoredData];
    synthesis: StoredData[keyof StoredData];
  }
}
