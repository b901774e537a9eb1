import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { environmentsQuery } from "@/shared/api/catalogue";
import type { Environment } from "@/shared/api/types";
import { Empty, Pending } from "@/shared/ui/Notice";
import { RadioGroup } from "@/shared/ui/RadioGroup";
import { Section } from "@/shared/ui/Section";
import { Thumbnail } from "@/shared/ui/Thumbnail";
import styles from "./NewRun.module.css";

const FAMILIES: Record<Environment["family"] | "all", string> = {
  all: "All",
  classic_control: "Classic control",
  toy_text: "Toy text",
  box2d: "Box2D",
  atari: "Atari",
  lesson: "For lessons",
  custom: "Your own",
};

const squash = (text: string) => text.toLowerCase().replace(/[\s_'.-]/g, "");

/** Lets a name such as MountainCarContinuous wrap between its words. */
const breakable = (title: string) =>
  title.split(/(?<=[a-z])(?=[A-Z])/).flatMap((word, index) => [word, <wbr key={index} />]);

export function Gallery({ chosen, onChoose }: { chosen: string; onChoose: (id: string) => void }) {
  const { data: environments, error } = useQuery(environmentsQuery);
  const [search, setSearch] = useState("");
  const [family, setFamily] = useState("all");

  const families = Object.entries(FAMILIES)
    .filter(([name]) => name === "all" || environments?.some((each) => each.family === name))
    .map(([value, label]) => ({ value, label }));
  const matches = environments?.filter(
    (each) =>
      (family === "all" || each.family === family) && squash(each.id + each.title).includes(squash(search)),
  );

  return (
    <Section title="Environment">
      <div className="row spread">
        <RadioGroup label="Family" options={families} value={family} onChange={setFamily} />
        <input
          type="search"
          aria-label="Search environments"
          placeholder="Search"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
          onKeyDown={(event) => {
            if (event.key === "Enter" && matches?.[0]) onChoose(matches[0].id);
          }}
        />
      </div>
      <div className={styles.gallery} role="radiogroup" aria-label="Environments">
        {!matches && <Pending error={error} />}
        {matches?.length === 0 && (
          <Empty>No environment matches. Add your own with qscope serve --import.</Empty>
        )}
        {matches?.map((environment) => (
          <label
            key={environment.id}
            className={styles.option}
            title={environment.unavailable ?? environment.id}
          >
            <input
              type="radio"
              name="env"
              checked={environment.id === chosen}
              onChange={() => onChoose(environment.id)}
            />
            <Thumbnail environment={environment} />
            <span className={styles.caption}>{breakable(environment.title)}</span>
          </label>
        ))}
      </div>
    </Section>
  );
}
