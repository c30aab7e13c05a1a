// Rewards ground covered while clear of things: the number of squares of the floor that the robot
// enters, each worth less the nearer an obstacle is. Circling and pushing on a wall earn nothing.
// The fitness is the mean over the trials.
{
  SQUARE: 0.1, // Metres.
  total: 0,

  setupSimulation: function () {
    this.core = this.getRobot().getCoreComponent();
    this.rangers = this.getRobot().getSensors().filter(function (sensor) {
      return sensor.getType() === "IrSensor";
    });
    this.visited = {};
    return true;
  },

  afterSimulationStep: function () {
    var at = this.core.getRootPosition();
    var square = Math.round(at.x / this.SQUARE) + "," + Math.round(at.y / this.SQUARE);
    if (!this.visited[square]) {
      this.visited[square] = true;
      this.total += 1 - this.proximity();
    }
    return true;
  },

  // From 0, with nothing in range, to 1, touching.
  proximity: function () {
    return this.rangers.reduce(function (nearest, sensor) {
      return Math.max(nearest, sensor.read());
    }, 0);
  },

  getFitness: function () {
    return this.total / this.getCurTrial();
  },
}
