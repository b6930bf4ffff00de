#!/usr/bin/env node
// Kernel calls and file reads share libuv's pool, whose size is fixed at its first use. Loading an ES module uses it.
process.env.UV_THREADPOOL_SIZE ||= '32';
void import('./main.js');
