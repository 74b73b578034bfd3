BEGIN TRANSACTION;
CREATE TABLE documents(client TEXT, name TEXT, body TEXT NOT NULL, saved REAL,
    PRIMARY KEY(client, name));
INSERT INTO "documents" VALUES('workbench','scale.py','{"current":1,"format":1,"measurements":{"1":{"check":"","seconds":4.308e-06,"stamp":"80f01c1e7e8e46ff","ticket":1,"where":"local"}},"name":"scale.py","origin":"b5d22dfd2492581","source":{"arguments":"a = float64[64, 64]","entry":"","files":{"scale.py":"import numpy as np\ndef scale(a):\n    a[:] = 7 * a + 1\ndef inputs():\n    return np.ones((300, 200))\n"},"name":"scale.py"},"tuned":0,"versions":[{"parent":null,"step":""},{"parent":0,"step":"MapTiling at a_new@tdvbwb"}]}',1.7987271247779343128e+09);
CREATE TABLE output(position INTEGER PRIMARY KEY, ticket INTEGER NOT NULL, text TEXT NOT NULL);
INSERT INTO "output" VALUES(1,1,'[1/3] Making the arguments
');
INSERT INTO "output" VALUES(2,1,'[2/3] Compiling and running
');
INSERT INTO "output" VALUES(3,1,'The best of 5 calls took 0.000004 s
[3/3] Checking against the untransformed program
');
INSERT INTO "output" VALUES(4,1,'The results agree.
');
INSERT INTO "output" VALUES(5,1,'Run finished with exit code 0');
CREATE TABLE runs(ticket INTEGER PRIMARY KEY AUTOINCREMENT, client TEXT NOT NULL,
    task TEXT NOT NULL, options TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'pending',
    audience TEXT NOT NULL, status INTEGER, result TEXT, queued REAL, started REAL, ended REAL);
INSERT INTO "runs" VALUES(1,'workbench','{"name":"time","preferences":{"compiler/backend":"cpu","compiler/fp":"fast","compiler/threads":0,"diode/general/auto_optimize":true,"diode/general/library_autoexpand":true,"execution/general/check_args":true,"execution/general/copycmd_l2r":"","execution/general/copycmd_r2l":"","execution/general/execcmd":"ssh -o ServerAliveInterval=2 -o ServerAliveCountMax=3 ${host} ${command}","execution/general/host":"localhost","execution/general/repetitions":5,"execution/general/workdir":"/tmp","execution/mpi/mpiexec":"mpirun -n ${num_procs} ${command}","execution/mpi/num_procs":4,"workbench/theme":"system","workbench/tune_seconds":20},"request":{"about":{"document":"scale.py","stamp":"80f01c1e7e8e46ff","version":1,"where":"local"},"client_id":"workbench","source":{"arguments":"a = float64[64, 64]","entry":"","files":{"scale.py":"import numpy as np\ndef scale(a):\n    a[:] = 7 * a + 1\ndef inputs():\n    return np.ones((300, 200))\n"},"name":"scale.py"},"steps":["MapTiling at a_new@tdvbwb"],"where":"local"}}','{"about":{"document":"scale.py","stamp":"80f01c1e7e8e46ff","version":1,"where":"local"},"task":"time"}','done','found',0,'{"check":"","seconds":4.308e-06}',1.79872712399792790416e+09,1.79872712399814748763e+09,1.79872712475456333165e+09);
CREATE TABLE settings(client TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY(client, key));
CREATE INDEX runs_by_state ON runs(state);
CREATE INDEX runs_by_client ON runs(client);
CREATE INDEX output_by_ticket ON output(ticket);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
PRAGMA user_version = 1;
