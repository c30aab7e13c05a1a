// Minus the core's mean distance from the first light, in metres; the worst trial counts.
{
  means: [],

  setupSimulation: function () {
    this.core = this.getRobot().getCoreComponent();
    this.light = this.getEnvironment().getLightSources()[0];
    if (!this.light) throw new Error("there is no light to chase; put one clear of every start");
    this.total = 0;
    this.steps = 0;
    return true;
  },

  afterSimulationStep: function () {
    this.total += this.vectorDistance(this.core.getRootPosition(), this.light.getPosition());
    this.steps += 1;
    return true;
  },

  endSimulation: function () {
    this.means.push(this.total / this.steps);
    return true;
  },

  getFitness: function () {
    return -Math.max.apply(null, this.means);
  },
}
