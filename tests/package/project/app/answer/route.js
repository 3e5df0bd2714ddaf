import { check } from '../../src/check.js';

export async function GET() {
  return Response.json(await check('public/').catch(String));
}
