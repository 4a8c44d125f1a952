(message (message_name) @name (message_body) @body) @struct
(enum (enum_name) @name) @enum
(service (service_name) @name) @interface @body
(rpc (rpc_name) @name) @method
