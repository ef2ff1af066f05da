// Runs in the second host's network namespace, and hands sockets made there to the test.
import { createSocket } from 'node:dgram';
import { connect } from 'node:net';

process.on('message', ({ tcp, udp }) => {
  const socket = tcp ? connect(tcp) : createSocket('udp4').bind(udp);
  socket.on('error', (error) => process.send(error.message));
  socket.on(tcp ? 'connect' : 'listening', () => process.send('', socket, () => udp && socket.close()));
});
process.on('disconnect', () => process.exit());
process.send('ready');
