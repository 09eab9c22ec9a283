import { chooseModel } from "../core/protocol/models.ts";
import type { Client } from "../core/protocol/names.ts";
import type { Driver, SeatObstacle } from "../core/protocol/seat.ts";
import { loadSettings } from "../core/protocol/settings.ts";
import { check } from "../features/install/check.ts";
import type { DoctorCheck } from "../features/install/client.ts";
import { explain } from "../platform/errors.ts";
import { findProject, type Project } from "../platform/project.ts";

/** Whether `room` and `committee` would refuse this client here. It only warns, since the rest of the kit needs no seats. */
export async function seatsStartCheck(
  client: Client,
  driver: Driver,
  root: string,
): Promise<DoctorCheck> {
  const unreadable = (error: unknown): SeatObstacle => ({
    problem: explain(error),
    fix: "Until then no seat starts.",
  });
  const obstacle = await findObstacle(client, driver, findProject(root)).catch(unreadable);

  return check("debates and panels can start", obstacle?.problem, obstacle?.fix ?? "", true);
}

async function findObstacle(
  client: Client,
  driver: Driver,
  project: Project,
): Promise<SeatObstacle | undefined> {
  const settings = await loadSettings(project);
  const setup = await driver.readSetup(project);
  const model = settings.models[client]?.strong?.model ?? setup.model("strong");

  return setup.obstacle(model ?? chooseModel(settings, client, "strong").model);
}
