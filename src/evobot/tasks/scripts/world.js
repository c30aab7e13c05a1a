// One trial's robot and environment: views on one row of a table that has a row for each step.

const FARTHEST_LIGHT = 1e9;

function outsideTrial() {
  throw new Misuse("the robot and its world exist only during their trial; keep numbers instead");
}

const NO_TABLE = new Proxy({}, { __proto__: null, get: outsideTrial });

/**
 * `scene` comes from scene.py, and gives a column for each quantity, or null if it was left out.
 * `events` is told when the script asks for one of those, and when it changes a light.
 */
function openWorld(scene, events) {
  let table = NO_TABLE;
  let row = 0;

  function leftOut() {
    events.lacksData();
    throw new Misuse("this quantity was not handed over");
  }

  // The methods are closures, which QuickJS calls faster than it looks up properties of `this`.
  const unlessLeftOut = (column, method) => (column === null ? leftOut : method);
  const numberAt = (column) => unlessLeftOut(column, () => table[row + column]);
  const vectorAt = (column) =>
    unlessLeftOut(column, () => {
      const at = row + column;
      return { x: table[at], y: table[at + 1], z: table[at + 2] };
    });
  const quaternionAt = (column) =>
    unlessLeftOut(column, () => {
      const at = row + column;
      return { x: table[at + 1], y: table[at + 2], z: table[at + 3], w: table[at] };
    });
  const boxAt = (column) =>
    unlessLeftOut(column, () => {
      const [minX, minY, minZ, maxX, maxY, maxZ] = table.subarray(row + column);
      return { minX, maxX, minY, maxY, minZ, maxZ };
    });
  const fixedVector = ([x, y, z]) => () => ({ x, y, z });
  const fixedQuaternion = ([w, x, y, z]) => () => ({ x, y, z, w });
  const copiesOf = (list) => () => list.toSpliced(); // The quickest copy in QuickJS.

  const sensors = scene.sensors.map(({ label, type, reading }) => ({
    __proto__: NOTES_MISSES,
    getLabel: () => label,
    getType: () => type,
    read: numberAt(reading),
  }));

  const motors = scene.motors.map(({ partId, ioId, angle, speed, torque }) => ({
    __proto__: NOTES_MISSES,
    getId: () => ({ partId, ioId }),
    getPosition: numberAt(angle),
    getVelocity: numberAt(speed),
    getTorque: numberAt(torque),
  }));

  const parts = scene.parts.map((part) => ({
    __proto__: NOTES_MISSES,
    getId: () => part.id,
    getType: () => part.type,
    getRootPosition: vectorAt(part.position),
    getRootAttitude: quaternionAt(part.quaternion),
    getSensors: copiesOf(part.sensors.map((index) => sensors[index])),
  }));

  const obstacles = scene.obstacles?.map(({ isMovable, position, quaternion, size }) => ({
    __proto__: NOTES_MISSES,
    getPosition: (isMovable ? vectorAt : fixedVector)(position),
    getAttitude: (isMovable ? quaternionAt : fixedQuaternion)(quaternion),
    getSize: fixedVector(size),
  }));

  const lights = scene.lights.map(([x, y, z, intensity], index) => {
    function change(newX, newY, newZ, newIntensity) {
      if (table === NO_TABLE) outsideTrial();
      if (newX === x && newY === y && newZ === z && newIntensity === intensity) return;
      x = newX;
      y = newY;
      z = newZ;
      intensity = newIntensity;
      events.changesLight(index, { __proto__: null, x, y, z, intensity });
    }
    const coordinate = (value) => lightNumber(value, "setPosition takes three finite numbers");
    const brightness = (value) => lightNumber(value, "setIntensity takes a finite number");
    return {
      __proto__: NOTES_MISSES,
      getPosition: () => ({ x, y, z }),
      getAttitude: fixedQuaternion([1, 0, 0, 0]),
      getIntensity: () => intensity,
      setPosition: (a, b, c) => change(coordinate(a), coordinate(b), coordinate(c), intensity),
      setIntensity: (value) => change(x, y, z, brightness(value)),
    };
  });

  return {
    robot: {
      __proto__: NOTES_MISSES,
      getCoreComponent: () => parts[0],
      getBodyParts: copiesOf(parts),
      getSensors: copiesOf(sensors),
      getMotors: copiesOf(motors),
      getAABB: boxAt(scene.box),
    },
    environment: {
      __proto__: NOTES_MISSES,
      getLightSources: copiesOf(lights),
      getObstacles: obstacles ? copiesOf(obstacles) : leftOut,
      getAmbientLight: () => scene.ambientLight,
    },
    show(numbers) {
      table = numbers;
      row = 0;
    },
    moveTo(step) {
      row = step * scene.columns;
    },
    close() {
      table = NO_TABLE;
    },
  };
}

function lightNumber(value, rule) {
  const number = Number(value);
  if (abs(number) < FARTHEST_LIGHT) return number;
  throw new Misuse(`${rule}, not ${shown(value)}`);
}
