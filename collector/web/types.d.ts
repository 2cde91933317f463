// What the page reads of schema/openapi.yaml and of the inventory.

type Maybe<T> = T | null | undefined;
type Child = Node | string | number | false | null | undefined | Child[];
type Query = Record<string, string>;
type Tally = Record<string, number>;
type Page<T> = { items: T[]; total: number; next: string | null };
type View = { title: string; content: Child };

interface Summary {
  nodes: Tally;
  gpus: Tally;
  memory_bytes: number;
  models: { vendor: string | null; name: string | null; gpus: Tally }[];
  drivers: { vendor: string | null; version: string | null; gpus: Tally }[];
  findings: Tally;
}

interface FleetNode {
  hostname: string;
  state: string;
  reported_state: string;
  stale: boolean;
  problem: string | null;
  first_seen: string;
  last_seen: string;
  make: string | null;
  product: string | null;
  labels: Query;
  gpus: number;
  models: string[];
  drivers: string[];
}

interface FleetDevice {
  node: string;
  id: string;
  reported_id: string;
  type: string;
  name: string | null;
  uuid: string | null;
  serial: string | null;
  address: string | null;
  state: string;
  stale: boolean;
  last_known: boolean;
  memory_bytes: number | null;
  compute_capability: string | null;
  driver: string | null;
  vbios: string | null;
  partitions: number;
}

interface FleetEvent {
  time: string;
  kind: string;
  node: string;
  device: string | null;
  after: string | null;
  severity: string | null;
  message: string;
}

interface Placement {
  device: string;
  node: string;
  name: string | null;
  serial: string | null;
  address: string | null;
  since: string;
  until: string | null;
}

interface Outlier {
  node: string;
  product: string;
  property: "gpu_count" | "driver" | "vbios";
  subject: string | null;
  value: string;
  usual: string;
  agreeing: number;
  peers: number;
}

interface Partition {
  id: string;
  profile?: Maybe<string>;
  kind?: Maybe<string>;
  memory_bytes?: Maybe<number>;
  compute_units?: Maybe<number>;
}

interface Device {
  id: string;
  power_limit_watts?: Maybe<number>;
  pci?: Maybe<{ numa_node?: Maybe<number>; link?: Record<string, Maybe<number>> }>;
  partitions?: Partition[];
  links?: { kind: string; peer: string; count?: Maybe<number>; through_switch?: Maybe<boolean> }[];
  readings?: Record<string, Maybe<number>>;
}

interface Finding {
  code: string;
  severity: string;
  device?: Maybe<string>;
  message: string;
  advice?: Maybe<string>;
}

interface Inventory {
  node: {
    os?: Maybe<string>;
    kernel?: Maybe<string>;
    uptime_ms?: Maybe<number>;
    memory_bytes?: Maybe<number>;
    cpu?: { model?: Maybe<string>; threads?: Maybe<number> };
  };
  software?: Record<string, Maybe<string>>;
  probes: { name: string; status: string; detail?: Maybe<string> }[];
  devices: Device[];
  findings: Finding[];
}
