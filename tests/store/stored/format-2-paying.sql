BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0005');
CREATE TABLE counters (
	"key" VARCHAR(128) NOT NULL, 
	value BIGINT NOT NULL, 
	expires DOUBLE NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE desk_turns (
	run_id VARCHAR(64) NOT NULL, 
	owner VARCHAR(64) NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (run_id)
);
CREATE TABLE events (
	run VARCHAR(64) NOT NULL, 
	first INTEGER NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (run, first), 
	FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('f54cbdfbf3240cd1705fe0f6e40b90a3',0,'[{"seq":0,"at":0.022,"type":"run_started","formatVersion":2,"runId":"f54cbdfbf3240cd1705fe0f6e40b90a3","workflow":"bills","epochMs":1798703440097.8748,"topology":{"id":"bills","name":"bills","kind":"map","description":"","actor":null,"inputs":["euros"],"output":"bills","guardrails":[],"rule":"for each bill in euros, 8 at a time","concurrent":true,"children":[{"id":"bills/one","name":"one","kind":"sequence","description":"","actor":null,"inputs":[],"output":"pay","guardrails":[],"rule":null,"concurrent":false,"children":[{"id":"bills/one/approve","name":"approve","kind":"ask","description":"","actor":"a person","inputs":["bill"],"output":"approve","guardrails":[],"rule":null,"concurrent":false,"children":[],"prompt":"Pay {bill} cents?","tools":[],"ways":{},"primary":false},{"id":"bills/one/pay","name":"pay","kind":"agent","description":"","actor":"code","inputs":["bill","approve"],"output":"pay","guardrails":[],"rule":null,"concurrent":false,"children":[],"prompt":null,"tools":[],"ways":{},"primary":false}],"prompt":null,"tools":[],"ways":{},"primary":false}],"prompt":null,"tools":[],"ways":{},"primary":false},"inputs":{"euros":[100,200,300]},"settings":{},"forkedFrom":null,"fork":null,"shapes":{}},{"seq":1,"at":0.218,"span":1,"round":null,"type":"span_started","parent":null,"node":"bills","name":"bills","kind":"map","actor":null,"inputs":{"euros":[100,200,300]},"reused":false,"path":"bills","item":null,"inputHash":"2c178c0c6f0e1503da21","edited":false},{"seq":2,"at":0.851,"span":2,"round":null,"type":"span_started","parent":1,"node":"bills/one","name":"one","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"bills[0]/one","item":0,"inputHash":"09a94e3251cbb88e2b5a","edited":false},{"seq":3,"at":0.951,"span":3,"round":null,"type":"span_started","parent":2,"node":"bills/one/approve","name":"approve","kind":"ask","actor":"a person","inputs":{"bill":100},"reused":false,"path":"bills[0]/one/approve","item":0,"inputHash":"09a94e3251cbb88e2b5a","edited":false},{"seq":4,"at":1.231,"span":3,"round":null,"type":"asked","question":{"text":"Pay 100 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":3,"data":{"bill":100}}},{"seq":5,"at":1.288,"span":3,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":6,"at":1.319,"span":2,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":7,"at":1.404,"span":4,"round":null,"type":"span_started","parent":1,"node":"bills/one","name":"one","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"bills[1]/one","item":1,"inputHash":"9ee0057490df6eb6b417","edited":false},{"seq":8,"at":1.455,"span":5,"round":null,"type":"span_started","parent":4,"node":"bills/one/approve","name":"approve","kind":"ask","actor":"a person","inputs":{"bill":200},"reused":false,"path":"bills[1]/one/approve","item":1,"inputHash":"9ee0057490df6eb6b417","edited":false},{"seq":9,"at":1.666,"span":5,"round":null,"type":"asked","question":{"text":"Pay 200 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":5,"data":{"bill":200}}},{"seq":10,"at":1.698,"span":5,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":11,"at":1.719,"span":4,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":12,"at":1.781,"span":6,"round":null,"type":"span_started","parent":1,"node":"bills/one","name":"one","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"bills[2]/one","item":2,"inputHash":"83af84104ae5162ad2d1","edited":false},{"seq":13,"at":1.828,"span":7,"round":null,"type":"span_started","parent":6,"node":"bills/one/approve","name":"approve","kind":"ask","actor":"a person","inputs":{"bill":300},"reused":false,"path":"bills[2]/one/approve","item":2,"inputHash":"83af84104ae5162ad2d1","edited":false},{"seq":14,"at":2.007,"span":7,"round":null,"type":"asked","question":{"text":"Pay 300 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":7,"data":{"bill":300}}},{"seq":15,"at":2.03,"span":7,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":16,"at":2.05,"span":6,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":17,"at":2.224,"span":1,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":18,"at":2.27,"type":"run_ended","status":"waiting","output":null,"error":null,"question":{"text":"Pay 100 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":3,"data":{"bill":100}}}]');
INSERT INTO "events" VALUES('f54cbdfbf3240cd1705fe0f6e40b90a3',19,'[{"seq":19,"at":2.31,"type":"run_resumed","epochMs":1798703440373.7034,"answered":3,"answer":true},{"seq":20,"at":2.77,"span":1,"round":null,"type":"span_resumed"},{"seq":21,"at":3.23,"span":2,"round":null,"type":"span_resumed"},{"seq":22,"at":3.391,"span":3,"round":null,"type":"span_resumed"},{"seq":23,"at":3.488,"span":3,"round":null,"type":"span_ended","status":"ok","output":true,"writes":{"approve":true},"usage":null,"error":null,"shape":null},{"seq":24,"at":3.607,"span":8,"round":null,"type":"span_started","parent":2,"node":"bills/one/pay","name":"pay","kind":"agent","actor":"code","inputs":{"bill":100,"approve":true},"reused":false,"path":"bills[0]/one/pay","item":0,"inputHash":"aea1f7457f1cbb31336c","edited":false},{"seq":25,"at":4.819,"span":9,"round":null,"type":"span_started","parent":8,"node":null,"name":"transfer","kind":"tool","actor":"code","inputs":{"cents":100},"reused":false,"path":"bills[0]/one/pay/transfer","item":0,"inputHash":"6d158f7e2889947476f5","edited":false},{"seq":26,"at":4.934,"span":9,"round":null,"type":"effect_marked","state":"began"}]');
INSERT INTO "events" VALUES('f54cbdfbf3240cd1705fe0f6e40b90a3',27,'[{"seq":27,"at":5.304,"span":4,"round":null,"type":"span_resumed"},{"seq":28,"at":5.412,"span":5,"round":null,"type":"span_resumed"},{"seq":29,"at":5.88,"span":5,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":30,"at":5.931,"span":4,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":31,"at":6.052,"span":6,"round":null,"type":"span_resumed"},{"seq":32,"at":6.142,"span":7,"round":null,"type":"span_resumed"},{"seq":33,"at":6.47,"span":7,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":34,"at":6.499,"span":6,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":35,"at":9.203,"span":9,"round":null,"type":"span_ended","status":"ok","output":"paid 100","writes":{},"usage":null,"error":null,"shape":null}]');
INSERT INTO "events" VALUES('f54cbdfbf3240cd1705fe0f6e40b90a3',36,'[{"seq":36,"at":10.323,"span":8,"round":null,"type":"span_ended","status":"ok","output":null,"writes":{"pay":"paid 100"},"usage":null,"error":null,"shape":null},{"seq":37,"at":10.369,"span":2,"round":null,"type":"span_ended","status":"ok","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":38,"at":10.49,"span":1,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":39,"at":10.531,"type":"run_ended","status":"waiting","output":null,"error":null,"question":{"text":"Pay 200 cents?","replySchema":{"type":"boolean"},"replyType":"bool","step":"approve","span":5,"data":{"bill":200}}}]');
INSERT INTO "events" VALUES('a6b4981a8ba81eb26c2fa85b46b3c27c',0,'[{"seq":0,"at":0.022,"type":"run_started","formatVersion":2,"runId":"a6b4981a8ba81eb26c2fa85b46b3c27c","workflow":"claims","epochMs":1798703440384.9653,"topology":{"id":"claims","name":"claims","kind":"sequence","description":"","actor":null,"inputs":[],"output":"sum","guardrails":[],"rule":null,"concurrent":false,"children":[{"id":"claims/clerk","name":"clerk","kind":"agent","description":"","actor":"caller","inputs":["claim"],"output":"clerk","guardrails":["sceptical"],"rule":"at most 8 turns","concurrent":false,"children":[],"prompt":"Settle {claim.cents} cents.","tools":["transfer"],"ways":{},"primary":false},{"id":"claims/sum","name":"sum","kind":"agent","description":"","actor":"code","inputs":["claim"],"output":"sum","guardrails":[],"rule":null,"concurrent":false,"children":[],"prompt":null,"tools":[],"ways":{},"primary":false}],"prompt":null,"tools":[],"ways":{},"primary":false},"inputs":{"claim":{"cents":1900}},"settings":{},"forkedFrom":null,"fork":null,"shapes":{"claim":"tests.support.payments:Claim"}},{"seq":1,"at":0.151,"span":1,"round":null,"type":"span_started","parent":null,"node":"claims","name":"claims","kind":"sequence","actor":null,"inputs":{},"reused":false,"path":"claims","item":null,"inputHash":"","edited":false},{"seq":2,"at":0.285,"span":2,"round":null,"type":"span_started","parent":1,"node":"claims/clerk","name":"clerk","kind":"agent","actor":"caller","inputs":{"claim":{"cents":1900}},"reused":false,"path":"claims/clerk","item":null,"inputHash":"481e730679a4d3e726d3","edited":false},{"seq":3,"at":0.533,"span":2,"round":null,"type":"remembered","key":"4c489447940c92a8559a","value":[{"text":"","calls":[{"id":"c00","name":"transfer","arguments":"{\"cents\": \"5\"}"},{"id":"c01","name":"transfer","arguments":"{\"cents\": 50}"}]},"tripdemo.flow.tool_model:Turn"]},{"seq":4,"at":0.789,"span":3,"round":null,"type":"span_started","parent":2,"node":null,"name":"transfer","kind":"tool","actor":"code","inputs":{"cents":"5"},"reused":false,"path":"claims/clerk@0.1.0/transfer","item":null,"inputHash":"76c866c8a295ac38808a","edited":false},{"seq":5,"at":0.917,"span":3,"round":null,"type":"guardrail_decided","guardrail":"Limit","action":"accept","reason":"It is a lot.","attempt":1},{"seq":6,"at":0.984,"span":3,"round":null,"type":"remembered","key":"afe2bac4496df621e4e6","value":[{"allowed":true,"needs_review":true,"reason":"It is a lot."},"tests.support.payments:Verdict"]},{"seq":7,"at":1.0,"span":3,"round":null,"type":"effect_marked","state":"began"}]');
INSERT INTO "events" VALUES('a6b4981a8ba81eb26c2fa85b46b3c27c',8,'[{"seq":8,"at":1.208,"span":4,"round":null,"type":"span_started","parent":2,"node":null,"name":"transfer","kind":"tool","actor":"code","inputs":{"cents":50},"reused":false,"path":"claims/clerk@0.1.1/transfer","item":null,"inputHash":"190b4bdf7d92f0d66871","edited":false},{"seq":9,"at":1.275,"span":4,"round":null,"type":"guardrail_decided","guardrail":"Limit","action":"annotate","reason":"It is a lot.","attempt":1},{"seq":10,"at":1.316,"span":4,"round":null,"type":"remembered","key":"afe2bac4496df621e4e6","value":[{"allowed":false,"needs_review":true,"reason":"It is a lot."},"tests.support.payments:Verdict"]},{"seq":11,"at":1.399,"span":5,"round":null,"type":"span_started","parent":4,"node":null,"name":"review","kind":"ask","actor":"a person","inputs":{"call":{"userRequest":"Settle 1900 cents.","toolName":"transfer","arguments":{"cents":50}},"verdict":{"allowed":false,"needs_review":true,"reason":"It is a lot."}},"reused":false,"path":"claims/clerk@0.1.1/transfer/review","item":null,"inputHash":"dc539ce16644e2b524f2","edited":false},{"seq":12,"at":1.717,"span":5,"round":null,"type":"asked","question":{"text":"Run transfer(cents=50)? It is a lot.","replySchema":{"type":"boolean"},"replyType":"bool","step":"review","span":5,"data":{"call":{"userRequest":"Settle 1900 cents.","toolName":"transfer","arguments":{"cents":50}},"verdict":{"allowed":false,"needs_review":true,"reason":"It is a lot."}}}},{"seq":13,"at":1.756,"span":5,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":14,"at":1.775,"span":4,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":15,"at":4.523,"span":3,"round":null,"type":"span_ended","status":"ok","output":"paid 5","writes":{},"usage":null,"error":null,"shape":null}]');
INSERT INTO "events" VALUES('a6b4981a8ba81eb26c2fa85b46b3c27c',16,'[{"seq":16,"at":5.666,"span":2,"round":null,"type":"remembered","key":"275df5b0108a73fd6cda","value":[{"name":"transfer","arguments":{"cents":"5"},"outcome":"ok","result":"paid 5","reason":"","verdict":null},"tripdemo.flow.tool_agent:ToolUse"]},{"seq":17,"at":5.782,"span":2,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":18,"at":5.809,"span":1,"round":null,"type":"span_ended","status":"waiting","output":null,"writes":{},"usage":null,"error":null,"shape":null},{"seq":19,"at":5.834,"type":"run_ended","status":"waiting","output":null,"error":null,"question":{"text":"Run transfer(cents=50)? It is a lot.","replySchema":{"type":"boolean"},"replyType":"bool","step":"review","span":5,"data":{"call":{"userRequest":"Settle 1900 cents.","toolName":"transfer","arguments":{"cents":50}},"verdict":{"allowed":false,"needs_review":true,"reason":"It is a lot."}}}}]');
CREATE TABLE holds (
	id VARCHAR(64) NOT NULL, 
	worker TEXT NOT NULL, 
	tokens BIGINT NOT NULL, 
	touched DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE orders (
	owner VARCHAR(64) NOT NULL, 
	id VARCHAR(16) NOT NULL, 
	source VARCHAR(64) NOT NULL, 
	title TEXT NOT NULL, 
	paid_cents BIGINT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (owner, id), 
	UNIQUE (owner, source)
);
CREATE TABLE ratings (
	owner VARCHAR(64) NOT NULL, 
	run_id VARCHAR(64) NOT NULL, 
	span INTEGER NOT NULL, 
	round INTEGER NOT NULL, 
	rating DOUBLE NOT NULL, 
	"case" TEXT NOT NULL, 
	workflow TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (owner, run_id, span, round)
);
CREATE TABLE received (
	run VARCHAR(64) NOT NULL, 
	spans INTEGER NOT NULL, 
	size BIGINT NOT NULL, 
	digest VARCHAR(32) NOT NULL, 
	body BLOB NOT NULL, 
	PRIMARY KEY (run, spans), 
	FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
CREATE TABLE refunds (
	owner VARCHAR(64) NOT NULL, 
	order_id VARCHAR(16) NOT NULL, 
	cents BIGINT NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (owner, order_id)
);
CREATE TABLE reviews (
	id VARCHAR(32) NOT NULL, 
	owner VARCHAR(64) NOT NULL, 
	body TEXT NOT NULL, 
	status VARCHAR(16) NOT NULL, 
	created DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE runs (
	id VARCHAR(64) NOT NULL, 
	owner VARCHAR(64), 
	workflow TEXT NOT NULL, 
	title TEXT NOT NULL, 
	label TEXT, 
	status VARCHAR(16) NOT NULL, 
	format_version INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	created DOUBLE NOT NULL, 
	touched DOUBLE NOT NULL, payer VARCHAR(64), size BIGINT DEFAULT '0' NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "runs" VALUES('f54cbdfbf3240cd1705fe0f6e40b90a3','ann','bills','Three bills',NULL,'waiting',2,'host 1 0',1.79870344009760594369e+09,1.7987034403829753399e+09,NULL,7650);
INSERT INTO "runs" VALUES('a6b4981a8ba81eb26c2fa85b46b3c27c','ann','claims','1900',NULL,'waiting',2,'host 1 0',1.79870344038477945327e+09,1.79870344039139437673e+09,NULL,5301);
CREATE INDEX ix_runs_owner ON runs (owner);
CREATE INDEX ix_runs_created ON runs (created);
CREATE INDEX ix_orders_created ON orders (created);
CREATE INDEX ix_refunds_created ON refunds (created);
CREATE INDEX ix_reviews_owner ON reviews (owner);
CREATE INDEX ix_reviews_created ON reviews (created);
CREATE INDEX ix_runs_payer ON runs (payer);
CREATE INDEX ix_received_digest ON received (digest);
CREATE INDEX ix_desk_turns_created ON desk_turns (created);
CREATE INDEX ix_desk_turns_owner ON desk_turns (owner);
COMMIT;
