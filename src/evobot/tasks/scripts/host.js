// Loads a script and calls its hooks. script.py joins this to globals.js and world.js.

const HOOKS = ["setupSimulation", "afterSimulationStep", "endSimulation", "getFitness"];

/** What Python is told after each call. Nothing in it has a prototype for a script to alter. */
const news = { __proto__: null, lacksData: false, isStopped: false, lights: null };

let takePrinted;
let world = null;
let trial = 0;

/** `this` in every hook. */
const scenario = {
  __proto__: NOTES_MISSES,
  getRobot: () => (world ? world.robot : outsideTrial()),
  getEnvironment: () => (world ? world.environment : outsideTrial()),
  getCurTrial: () => trial,
  stopSimulationNow() {
    news.isStopped = true;
  },
  vectorDistance(a, b) {
    const axes = axesOf(a);
    if (axes === 0 || axes !== axesOf(b)) {
      throw new Misuse("vectorDistance takes two objects that both have x, or x, y, or x, y, z");
    }
    const x = a.x - b.x;
    const y = axes > 1 ? a.y - b.y : 0;
    const z = axes > 2 ? a.z - b.z : 0;
    return sqrt(x * x + y * y + z * z);
  },
};

function axesOf(vector) {
  if (vector?.x === undefined) return 0;
  if (vector.y === undefined) return 1;
  return vector.z === undefined ? 2 : 3;
}

function runHook(name) {
  if (scenario[name] === undefined) return;
  const result = scenario[name]();
  if (!result) throw new Misuse(`${name} returned ${shown(result)}; end it with "return true;"`);
}

const events = {
  lacksData() {
    news.lacksData = true;
  },
  changesLight(index, light) {
    news.lights ??= { __proto__: null };
    news.lights[index] = light;
  },
};

const operations = {
  load({ source, seed, printable }) {
    takePrinted = installPrinting(printable);
    installRandom(seed);
    stopClocks();
    evaluateGlobally(source);
    const script = globalThis.userScenario;
    if (typeof script !== "object" || script === null) {
      throw new Misuse(`the script is ${shown(script)}; write one object: { getFitness: ... }`);
    }
    Object.assign(scenario, script);
    news.lines = { __proto__: null };
    for (const name of Object.keys(script)) {
      const value = scenario[name];
      if (typeof value === "function") {
        news.lines[name] = value.lineNumber | 0;
      } else if (HOOKS.includes(name)) {
        throw new Misuse(`${name} is ${shown(value)}; make it a function`);
      }
    }
  },

  setupSimulation(scene, table) {
    news.isStopped = false;
    world = openWorld(scene, events);
    world.show(table);
    runHook("setupSimulation");
    news.watchesSteps = scenario.afterSimulationStep !== undefined;
  },

  /** Goes no further than a stop or a change of light, after which the table no longer holds. */
  afterSimulationStep(steps, table) {
    const { show, moveTo } = world;
    let step = 0;
    show(table);
    do {
      moveTo(step++);
      runHook("afterSimulationStep");
    } while (step < steps && !news.isStopped && !news.lights);
    news.steps = step;
  },

  endSimulation(_, table) {
    world.show(table);
    runHook("endSimulation");
    world.close();
    world = null;
    trial++;
  },

  getFitness() {
    const result = scenario.getFitness();
    const fitness = typeof result === "object" || result === "" ? NaN : Number(result);
    if (!(abs(fitness) < Infinity)) {
      throw new Misuse(`getFitness returned ${shown(result)}; return a finite number`);
    }
    news.fitness = fitness;
  },
};

// worker.py takes these two, and removes them before any script runs.

globalThis.call = (name, argument, numbers) => {
  try {
    operations[name](parse(argument), new Float64Array(fromBase64(numbers).buffer));
  } catch (thrown) {
    if (thrown instanceof TypeError && lastMiss) news.miss = describeLastMiss();
    throw thrown;
  }
};

globalThis.report = () => {
  news.printed = takePrinted?.() ?? "";
  const text = stringify(news);
  news.lights = null;
  news.lines = undefined;
  return text;
};
