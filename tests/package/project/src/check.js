// Uses each of the package's files: the module and its glue, the two workers' scripts, and the unpacker.
import { loadModel } from 'sigrun';

/** @param {string} folder Where `workbench` and `workbench.zip` are. */
export async function check(folder, options) {
  async function lookUp(name, worker) {
    const model = await loadModel(folder + name, { ...options, threads: 2, worker });
    const { data } = await model.function('look_up').call(['two', 'one']);
    return `${data.join()} on ${model.threads}`;
  }
  return {
    folder: await lookUp('workbench', false),
    archive: await lookUp('workbench.zip', false),
    worker: await lookUp('workbench', true),
  };
}
