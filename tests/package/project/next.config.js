// Only keeps Next.js from looking up its security advisories. sigrun needs no setting.
export default { experimental: { agentUpgrade: false } };
