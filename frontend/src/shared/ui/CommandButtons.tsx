import { ChevronsUp, Pause, Play, Square } from "lucide-react";
import type { RunCommand } from "@/shared/api/runs";
import { Button } from "./Button";

const LOOKS = {
  "run-next": { label: "Run next", icon: ChevronsUp },
  pause: { label: "Pause", icon: Pause },
  resume: { label: "Resume", icon: Play },
  stop: { label: "Stop", icon: Square },
};

interface CommandButtonsProps<Command> {
  commands: Command[];
  disabled: boolean;
  onCommand: (command: Command) => void;
}

export function CommandButtons<Command extends RunCommand>({
  commands,
  disabled,
  onCommand,
}: CommandButtonsProps<Command>) {
  return commands.map((command) => (
    <Button key={command} icon={LOOKS[command].icon} disabled={disabled} onClick={() => onCommand(command)}>
      {LOOKS[command].label}
    </Button>
  ));
}
