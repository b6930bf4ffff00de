// Thrift's binary protocol. Apache's `thrift` package reads a message from its start each time more of it arrives, and
// leaves structs to generated code.
export { ThriftClient } from './client.ts';
export { ApplicationException, FAILURE } from './message.ts';
export { MessageSplitter, readMessages } from './message-splitter.ts';
export { DeclaredException, type Method, method, nothing } from './method.ts';
export { answer, type Handler, handler, refuse } from './service.ts';
export { type Fields, optional, required, type StructOf, struct } from './struct.ts';
export * from './types.ts';
export { WIRE, Writer } from './wire.ts';
