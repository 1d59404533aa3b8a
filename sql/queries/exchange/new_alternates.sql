-- Incoming alternates, apart from those that are the very response that stands here.
from computed.incoming_alternate_responses
anti join responses using (prompt_hash, model_key, repeat_idx, fetch_id);
