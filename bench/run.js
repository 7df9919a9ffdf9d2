// Runs bench/NAME.bench.ts for each name given, or all of them, and prints one Markdown table.
const { spawnSync } = require('node:child_process');
const { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const os = require('node:os');
const { join } = require('node:path');
const prettier = require('prettier');

const SUFFIX = '.bench.ts';

/** In a process of its own, so that no benchmark inherits another's heap or compiled code. */
function runInJest(name, folder) {
  const rowsFile = join(folder, `${name}.jsonl`);
  writeFileSync(rowsFile, '');
  const jest = [require.resolve('jest/bin/jest'), '--config', join(__dirname, 'jest.config.js'), '--runInBand'];
  const inherited = Object.entries(process.env).filter(([variable]) => !variable.startsWith('AGENT_SCENARIOS_'));
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--expose-gc', ...jest, '--runTestsByPath', join(__dirname, name + SUFFIX)],
    {
      encoding: 'utf8',
      env: {
        ...Object.fromEntries(inherited),
        BENCH_ROWS: rowsFile,
        AGENT_SCENARIOS_CONCURRENT: 'false',
        AGENT_SCENARIOS_OUTPUT: join(folder, 'report'),
      },
    },
  );
  if (status === 0) return readFileSync(rowsFile, 'utf8').split('\n').filter(Boolean).map(JSON.parse);
  // A missed target is a result. Work that went wrong is not, since its time means nothing.
  console.error(stdout + stderr);
  process.exitCode = 1;
  return [{ work: name, result: '**broken**' }];
}

function table(rows) {
  const columns = ['Work', 'Against', 'Baseline', 'Ours', 'Ratio', 'Target', 'Result'];
  const cells = rows.map((row) => columns.map((column) => row[column.toLowerCase()] ?? ''));
  return [columns, columns.map(() => '---'), ...cells].map((line) => `| ${line.join(' | ')} |`).join('\n');
}

async function main(asked) {
  const known = readdirSync(__dirname).flatMap((file) =>
    file.endsWith(SUFFIX) ? [file.slice(0, -SUFFIX.length)] : [],
  );
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);
    process.exitCode = 2;
    return;
  }

  const [load] = os.loadavg();
  const started = Date.now();
  const folder = mkdtempSync(join(os.tmpdir(), 'agent-scenarios-bench-'));
  const rows = (asked.length > 0 ? asked : known).flatMap((name) => {
    console.error(`Running ${name}`);
    return runInJest(name, folder);
  });
  rmSync(folder, { recursive: true });

  const machine =
    `Measured on ${os.cpus()[0].model.trim()}, ${os.availableParallelism()} cores, ` +
    `${Math.round(os.totalmem() / 2 ** 30)} GB, ${os.type()}, Node ${process.versions.node} and ` +
    `Jest ${require('jest/package.json').version}.\nThe load average was ${load.toFixed(1)} at the start, and the run ` +
    `took ${Math.round((Date.now() - started) / 1000)} s.`;
  console.log(`\n${await prettier.format(`${table(rows)}\n\n${machine}`, { parser: 'markdown' })}`);
}

main(process.argv.slice(2));
