// How far from its start the robot ends, by whichever part is nearest; the worst trial counts.
// This is the built-in task "racing", as a script to start your own from.
{
  distances: [],

  setupSimulation: function () {
    this.start = this.getRobot().getCoreComponent().getRootPosition();
    return true;
  },

  endSimulation: function () {
    var start = this.start;
    var reaches = this.getRobot().getBodyParts().map(function (part) {
      var end = part.getRootPosition();
      return this.vectorDistance({ x: start.x, y: start.y }, { x: end.x, y: end.y });
    }, this);
    this.distances.push(Math.min.apply(null, reaches));
    return true;
  },

  getFitness: function () {
    return Math.min.apply(null, this.distances);
  },
}
