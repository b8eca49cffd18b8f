// The table of operators. Being in a model's file and being needed from the build are two things: the runtime folds,
// fuses and expands operators while it loads a model.

const OPERATOR_COLUMNS = [
  { title: "Operator", key: ({ name }) => name, cell: ({ name }) => link("models", { operator: name }, name) },
  { title: "Opsets", cell: ({ opsets }) => [...opsets].sort((a, b) => a - b).join(", ") },
  countColumn("Nodes as written", (operator) => operator.nodes),
];

const MOST_NAMED_USERS = 2;

function usersCell({ name, inBuild }) {
  const left = inBuild.length - MOST_NAMED_USERS;
  const named = inBuild.slice(0, MOST_NAMED_USERS).map((model, at) => [at > 0 && ", ", modelLink(model.path)]);
  const more = left > 0 && [" and ", link("models", { operator: name, in: "build" }, `${formatCount(left)} more`)];
  return inBuild.length ? [named, more] : NOTHING;
}

function usersColumn(title, where, users) {
  const key = (operator) => operator[users].length;
  const cell = (it) => (key(it) ? link("models", { operator: it.name, in: where }, formatCount(key(it))) : "0");
  return { title, numeric: true, key, cell };
}

function operatorsView() {
  const columns = [
    ...OPERATOR_COLUMNS,
    usersColumn("Models with it in the file", "file", "inFile"),
    usersColumn("Models that need it from the build", "build", "inBuild"),
    { title: "Needed by", long: true, cell: usersCell },
  ];
  const words = (operator) => operator.name;
  return [
    heading("Operators"),
    note("The runtime may create an operator that is in no file while it loads a model, and may fold one that is."),
    explorer({ noun: "operator", hint: "Operator or domain", columns, rows: operatorsOfZoo(), words }),
  ];
}
